import torch
from knobs import options, train
from language import load, tokens

model = load().train()


def loss_of(length):
    ids = tokens(length)
    if options.chunked_loss:
        hidden = model.base_model(input_ids=ids).last_hidden_state.flatten(0, 1)
        chunks = torch.nn.LinearCrossEntropyOptions()
        head = model.lm_head.weight
        return torch.nn.functional.linear_cross_entropy(hidden, head, ids.flatten(), options=chunks)
    return model(input_ids=ids, labels=ids[:, 0] % 2 if options.model == "bert" else ids).loss


train(model, loss_of)
