mnn = {'include_directories': sim_include, 'override_options': ['optimization=1']}
shared_module('mnn_static', 'mnn-wsl/engine.cpp', link_with: [sim_static_runtime, sim_libraries['cublas']], kwargs: mnn)
shared_module('mnn_shared', 'mnn-wsl/engine.cpp', link_with: [sim_runtime, sim_libraries['cublas']], kwargs: mnn)

shared_module(
  'mindie_model', 'mindie-vit/model.cpp',
  include_directories: sim_include, link_with: [sim_acl, sim_hccl, sim_atb, sim_queue], dependencies: dl,
)

shared_module(
  'paddle_like', 'fastdeploy-kv/framework.c',
  include_directories: sim_include, link_with: [sim_runtime, sim_libraries['cublas']],
)
subdir('site-packages/fastdeploy')
