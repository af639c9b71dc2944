sim_runtime11 = shared_library(
  'cudart', runtime_sources, soversion: '11.0', c_args: sim_arguments + ['-DRUNTIME_VERSION=11080'],
  kwargs: older_major,
)
