mnn = {'include_directories': sim_include, 'override_options': ['optimization=0']}
mnn_static = shared_module('mnn_static', 'mnn-wsl/engine.cpp', link_with: [sim_static_runtime, sim_libraries['cublas']], kwargs: mnn)
shared_module('mnn_shared', 'mnn-wsl/engine.cpp', link_with: [sim_runtime, sim_libraries['cublas']], kwargs: mnn)

mindie = shared_module(
  'mindie_model', 'mindie-vit/model.cpp',
  include_directories: sim_include, link_with: [sim_acl, sim_hccl, sim_atb, sim_queue], dependencies: dl,
)

paddle = shared_module(
  'paddle_like', 'fastdeploy-kv/framework.cpp', override_options: ['optimization=0'],
  include_directories: sim_include, link_with: [sim_runtime, sim_libraries['cublas']],
)
subdir('site-packages/fastdeploy')

custom_target(
  'demo',
  input: [
    files(
      'demo.py', 'mnn-wsl/chat.py', 'mindie-vit/serve.py', 'mindie-vit/mindie_llm/__init__.py',
      'mindie-vit/mindie_llm/kvcache_pool.py', 'fastdeploy-kv/api_server.py',
      'fastdeploy-kv/fastdeploy/worker/gpu_model_runner.py',
    ),
    mnn_static, mindie, paddle, fastdeploy_ops,
    sim_driver, sim_nvml, sim_runtime, sim_libraries['cublas'], sim_rt, sim_acl, sim_hccl, sim_dcmi, sim_atb, sim_queue,
  ],
  output: 'demo.pyz',
  command: [archiver, '@OUTPUT@', meson.project_source_root(), meson.project_build_root(), '@INPUT@'],
  install: get_option('command'), install_dir: prefix / demo_folder, build_by_default: true,
)
