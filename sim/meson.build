# The simulated libraries have the real ones' file names, so they are installed only inside the
# demo's archive, and under other names (stand_ins/).
sim_include = include_directories('include')
sim_common = {
  'include_directories': root,
  'dependencies': [dependency('threads'), dl],
  'gnu_symbol_visibility': 'hidden',
}
sim_arguments = ['-Wno-unused-parameter']
symbolic = ['-Wl,-Bsymbolic']
machine_sources = files('machine.c', 'settings.c')
memory_sources = files('memory.c', 'values.c')

sim_driver = shared_library(
  'cuda', machine_sources, memory_sources, 'cuda/driver_copies.c', 'cuda/driver_devices.c',
  'cuda/driver_host.c', 'cuda/driver_kernels.c', 'cuda/driver_lookup.c', 'cuda/driver_memory.c',
  'cuda/driver_streams.c',
  soversion: '1', c_args: sim_arguments, link_args: symbolic, kwargs: sim_common,
)
sim_nvml = shared_library(
  'nvidia-ml', machine_sources, 'cuda/nvml.c', soversion: '1', c_args: sim_arguments, kwargs: sim_common,
)

runtime_sources = files(
  'settings.c', 'cuda/runtime_calls.c', 'cuda/runtime_devices.c', 'cuda/runtime_kernels.c',
  'cuda/runtime_streams.c',
)
sim_static_runtime = static_library(
  'cudart_static', runtime_sources,
  c_args: sim_arguments + ['-DRUNTIME_VERSION=13000', '-DRUNTIME_IS_STATIC'],
  include_directories: root, dependencies: [dependency('threads'), dl],
  gnu_symbol_visibility: 'hidden', pic: true,
)

# Each symbol's version is its library's SONAME, as in NVIDIA's.
versioned = symbolic + ['-Wl,--default-symver']
sim_runtime = shared_library(
  'cudart', runtime_sources, soversion: '13', c_args: sim_arguments + ['-DRUNTIME_VERSION=13000'],
  link_args: versioned, kwargs: sim_common,
)

library_sources = {
  'cublas': files('cuda/libraries.c'),
  'cublasLt': files('cuda/libraries.c'),
  'cudnn': files('cuda/libraries.c', 'cuda/cudnn_backend.c', 'cuda/cudnn_layers.c'),
}
sim_libraries = {}
foreach library, major : {'cublas': '13', 'cublasLt': '13', 'cudnn': '9'}
  sim_libraries += {library: shared_library(
    library, library_sources[library], soversion: major,
    c_args: sim_arguments + ['-DBUILD_' + library, '-DMAJOR_VERSION=' + major],
    link_with: sim_static_runtime, link_args: versioned, kwargs: sim_common,
  )}
endforeach
sim_libraries += {'nccl': shared_library(
  'nccl', 'cuda/nccl.c', soversion: '2', c_args: sim_arguments + ['-DRUNTIME_IS_STATIC'],
  link_with: sim_static_runtime, link_args: versioned, kwargs: sim_common,
)}

sim_kit = [sim_driver, sim_nvml, sim_runtime]
foreach name, library : sim_libraries
  sim_kit += library
endforeach

older_major = sim_common + {'link_args': versioned}
subdir('cuda11')
subdir('cuda12')

sim_rt = shared_library(
  'runtime', machine_sources, memory_sources, 'ascend/runtime.c',
  c_args: sim_arguments, link_args: symbolic, kwargs: sim_common,
)
sim_acl = shared_library(
  'ascendcl', 'ascend/acl.c', c_args: sim_arguments, link_with: sim_rt, link_args: symbolic, kwargs: sim_common,
)
sim_hccl = shared_library('hccl', 'ascend/hccl.c', c_args: sim_arguments, link_with: sim_rt, kwargs: sim_common)
sim_dcmi = shared_library('dcmi', machine_sources, 'ascend/dcmi.c', kwargs: sim_common)
sim_mstx = shared_library('ms_tools_ext', 'ascend/mstx.c', c_args: sim_arguments, kwargs: sim_common)
sim_atb = shared_library('atb', 'ascend/atb.cpp', cpp_args: sim_arguments, link_with: sim_rt, kwargs: sim_common)
sim_queue = shared_library('npu_queue', 'ascend/task_queue.cpp', link_with: sim_acl, kwargs: sim_common)

sim_kit += [sim_rt, sim_acl, sim_hccl, sim_dcmi]
subdir('stand_ins')
