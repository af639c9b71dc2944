sim_runtime12 = shared_library(
  'cudart', runtime_sources, soversion: '12', c_args: sim_arguments + ['-DRUNTIME_VERSION=12090'],
  kwargs: older_major,
)
foreach library : ['cublas', 'cublasLt']
  shared_library(
    library, '../cuda/libraries.c', soversion: '12', c_args: sim_arguments + ['-DBUILD_' + library],
    link_with: sim_static_runtime, kwargs: older_major,
  )
endforeach
