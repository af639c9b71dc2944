"""Models from transformers, with the shapes of well-known ones and no real weights."""

import torch
import transformers as hf
from knobs import dtype, options

CONFIGS = {
    "gpt2": hf.GPT2Config(),
    "gpt2-large": hf.GPT2Config(n_embd=1280, n_layer=36, n_head=20),
    "bert": hf.BertConfig(),
    "bert-large": hf.BertConfig(
        hidden_size=1024, num_hidden_layers=24, num_attention_heads=16, intermediate_size=4096
    ),
    "t5": hf.T5Config(
        d_model=768, d_ff=3072, num_layers=12, num_heads=12, decoder_start_token_id=0
    ),
    "qwen": hf.Qwen2Config(
        hidden_size=896, intermediate_size=4864, num_hidden_layers=24, num_attention_heads=14,
        num_key_value_heads=2, tie_word_embeddings=True,
    ),
    "llama-1b": hf.LlamaConfig(
        hidden_size=2048, intermediate_size=5632, num_hidden_layers=22, num_key_value_heads=4
    ),
    "llama-7b": hf.LlamaConfig(max_position_embeddings=65536),
}  # fmt: skip
HEADS = {
    "bert": hf.AutoModelForSequenceClassification,
    "bert-large": hf.AutoModelForMaskedLM,
    "t5": hf.AutoModelForSeq2SeqLM,
}


def load():
    head = HEADS.get(options.model, hf.AutoModelForCausalLM)
    with torch.device("cuda"):
        model = head.from_config(
            CONFIGS[options.model], dtype=dtype, attn_implementation=options.attention
        )
        if options.checkpointing:
            model.gradient_checkpointing_enable()
        if options.lora:
            from peft import LoraConfig, get_peft_model

            model = get_peft_model(model, LoraConfig(r=16))
    return model


def tokens(length):
    return torch.randint(5, 20000, (options.batch, length)).cuda()
