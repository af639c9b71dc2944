import resource

import pytest
from harness import Tracer

resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@pytest.fixture
def tracer(tmp_path):
    return Tracer(tmp_path)
