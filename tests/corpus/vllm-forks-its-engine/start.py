import runpy

import torch

torch.cuda.is_available()  # starts CUDA, since vLLM has not yet told PyTorch to ask NVML
runpy.run_path("serve.py", run_name="__main__")
