# The folder that `gputrace fit` and `gputrace run --simulate` use, laid out as it is installed.
kit = {'install': get_option('command'), 'install_dir': prefix / demo_folder / 'simulator'}

shared_module(
  'audit', 'audit.c', 'read_exports.c', 'write_exports.c', name_prefix: '', c_args: sim_arguments,
  kwargs: sim_common + kit,
)
shared_module('stand_in', 'stand_in.c', 'python.c', 'workspaces.c', name_prefix: '', kwargs: sim_common + kit)

foreach library : sim_kit
  custom_target(
    input: library, output: 'sim-' + import('fs').name(library.full_path()),
    command: ['cp', '@INPUT@', '@OUTPUT@'], build_by_default: true, kwargs: kit,
  )
endforeach

python_files = []
foreach name : [
  '__init__', 'assumptions', 'calls', 'collectives', 'computing', 'guesses', 'hooks', 'imports', 'launches',
  'reads', 'shadows', 'sizes',
]
  python_files += files('../site-packages/gputrace_rehearsal' / name + '.py')
endforeach
custom_target(
  input: python_files, output: 'python.zip', build_by_default: true, kwargs: kit,
  command: [archiver, '@OUTPUT@', meson.project_source_root() / 'sim', meson.project_build_root(), '@INPUT@'],
)
