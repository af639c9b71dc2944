import torch
from knobs import options
from language import load
from transformers import Trainer, TrainingArguments

ids = torch.randint(5, 20000, (options.length,))
samples = [{"input_ids": ids, "labels": ids}]
arguments = TrainingArguments(
    "out",
    per_device_train_batch_size=options.batch,
    per_device_eval_batch_size=options.eval_batch or 8,
    gradient_accumulation_steps=options.accumulate,
    eval_accumulation_steps=options.eval_accumulation,
    bf16=options.autocast,
    max_steps=2,
    save_strategy="no",
    disable_tqdm=True,
)
trainer = Trainer(
    load(),
    arguments,
    train_dataset=samples * 512,
    eval_dataset=samples * (2 * options.eval_batch if options.eval_batch else 40),
    compute_metrics=(lambda _: {}) if options.metrics else None,
)
trainer.train()
if options.eval_batch or options.metrics:
    trainer.evaluate()
