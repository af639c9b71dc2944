program_options = {
  'include_directories': [sim_include, include_directories('../../include')],
  'dependencies': [dependency('threads'), dl],
  'c_args': ['-fno-optimize-sibling-calls'],
}
libraries = [sim_libraries['cublas'], sim_libraries['cudnn'], sim_libraries['nccl']]
runtimes = {'': sim_runtime, '11': sim_runtime11, '12': sim_runtime12, '_static': sim_static_runtime}
foreach ending, runtime : runtimes
  executable('cases' + ending, 'cases.c', link_with: [runtime] + libraries, kwargs: program_options)
  shared_module('plugin' + ending, 'plugin.c', link_with: runtime, kwargs: program_options)
endforeach
executable('driver_cases', 'driver_cases.c', link_with: sim_driver, kwargs: program_options)
executable('machine_cases', 'machine_cases.c', link_with: [sim_runtime12, sim_driver], kwargs: program_options)
c10 = shared_library('c10_like', 'c10.c')
executable('tensors', 'tensors.c', link_with: [sim_runtime, c10], kwargs: program_options)
executable('hazards', 'hazards.c', link_with: sim_runtime, kwargs: program_options)
executable('ascend_cases', 'ascend_cases.c', link_with: [sim_acl, sim_rt, sim_hccl, sim_mstx], kwargs: program_options)
executable('ranges', 'ranges.c', link_with: [sim_runtime, sim_mstx], kwargs: program_options)
executable('pools', 'pools.c', link_with: [sim_runtime, c10], override_options: ['optimization=0'], kwargs: program_options)
foreach name, strip : {'pjrt_plugin': [], 'pjrt_plugin_stripped': ['-s']}
  shared_module(
    name, 'pjrt_plugin.cpp', link_with: sim_runtime, include_directories: sim_include,
    gnu_symbol_visibility: 'hidden', link_args: strip, override_options: ['optimization=0'],
  )
endforeach
executable('obeys', 'obeys.c', link_with: sim_runtime, kwargs: program_options)
executable('atb_layouts', 'atb_layouts.cpp', link_with: [sim_acl, sim_atb], include_directories: sim_include)
executable('own_pool', 'own_pool.cpp', link_with: sim_runtime, include_directories: sim_include)

executable('manners', 'manners.cpp', link_with: sim_runtime, kwargs: program_options)
executable('loading', 'loading.c', build_rpath: '$ORIGIN/hidden', kwargs: program_options)
executable('strain', 'strain.c', link_with: sim_runtime, kwargs: program_options)
executable('no_allocation', 'no_allocation.c', link_with: sim_runtime, kwargs: program_options)
executable('plug_in_host', 'plug_in_host.c', dependencies: dl)
needs_of_cases = {'driver_cases': [sim_driver], 'ascend_cases': [sim_acl, sim_rt, sim_hccl, sim_mstx]}
foreach name, needs : needs_of_cases
  shared_module(
    name + '_under_loader', name + '.c', 'under_loader.c', link_with: needs,
    kwargs: program_options + {'c_args': ['-Dmain=main_of_cases']},
  )
endforeach
executable('deny_calls', 'deny_calls.c')
shared_module('activate', 'activate.c', link_with: sim_runtime, kwargs: program_options)
shared_module('capture_aside', 'capture_aside.c', link_with: sim_driver, kwargs: program_options)
shared_module('interposer', 'interposer.c', kwargs: program_options)
shared_module('no_shared_mappings', 'no_shared_mappings.c', dependencies: dl)
shared_module('looks_around', 'looks_around.c', dependencies: dl, link_with: sim_runtime, build_rpath: '$ORIGIN/hidden')
foreach copy : ['1', '2', '3']
  named_runtime = shared_library('runtime' + copy, 'named_runtime.c', c_args: '-DCOPY=' + copy)
endforeach
shared_module('asks_runtime', 'asks_runtime.c', link_with: named_runtime, link_args: '-Wl,--enable-new-dtags')
subdir('hidden')

libunwind = dependency('libunwind', required: false)
if libunwind.found()
  executable(
    'stacks', 'stacks.c', link_with: sim_runtime, include_directories: sim_include,
    dependencies: [libunwind, dl], c_args: ['-fomit-frame-pointer'],
  )
endif
