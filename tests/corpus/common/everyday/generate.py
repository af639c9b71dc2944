from knobs import options
from language import load, tokens

model = load().eval()
print(model.generate(tokens(options.length), max_new_tokens=4, pad_token_id=0).shape)
