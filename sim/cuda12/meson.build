sim_runtime12 = shared_library(
  'cudart', runtime_sources, soversion: '12', c_args: sim_arguments + ['-DRUNTIME_VERSION=12090'],
  kwargs: older_major,
)
sim_kit += sim_runtime12
foreach library, major : {'cublas': '12', 'cublasLt': '12'}
  sim_kit += shared_library(
    library, library_sources[library], soversion: major,
    c_args: sim_arguments + ['-DBUILD_' + library, '-DMAJOR_VERSION=' + major],
    link_with: sim_static_runtime, kwargs: older_major,
  )
endforeach
