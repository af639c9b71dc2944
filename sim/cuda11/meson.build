sim_runtime11 = shared_library(
  'cudart', runtime_sources, soversion: '11.0', c_args: sim_arguments + ['-DRUNTIME_VERSION=11080'],
  kwargs: older_major,
)
foreach library : ['cublas', 'cublasLt']
  shared_library(
    library, '../cuda/libraries.c', soversion: '11', c_args: sim_arguments + ['-DBUILD_' + library],
    link_with: sim_static_runtime, kwargs: older_major,
  )
endforeach
