"""Starts the worker, and knows only that it died: api_server.py FRAMEWORK CUSTOM_OPS"""

import subprocess
import sys
from pathlib import Path

worker = Path(__file__).parent / "fastdeploy" / "worker" / "gpu_model_runner.py"
if subprocess.run([sys.executable, worker, *sys.argv[1:]], check=False).returncode:
    sys.exit("Failed to launch worker processes")
