sim_runtime11 = shared_library(
  'cudart', runtime_sources, soversion: '11.0', c_args: sim_arguments + ['-DRUNTIME_VERSION=11080'],
  kwargs: older_major,
)
sim_kit += sim_runtime11
foreach library, major : {'cublas': '11', 'cublasLt': '11', 'cudnn': '8'}
  sim_kit += shared_library(
    library, library_sources[library], soversion: major,
    c_args: sim_arguments + ['-DBUILD_' + library, '-DMAJOR_VERSION=' + major],
    link_with: sim_static_runtime, kwargs: older_major,
  )
endforeach
