from knobs import evaluating, options
from language import load, tokens

model = load().eval()
keep = {"logits_to_keep": options.logits_to_keep} if options.logits_to_keep else {}
for length in (options.first_length or options.length, options.length):
    with evaluating():
        print(model(input_ids=tokens(min(length, options.length)), **keep).logits.shape)
