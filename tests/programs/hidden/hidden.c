int hidden_answer(void) {
    return 42;
}
