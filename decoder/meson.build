rule_files = files(
  '../rules/ascend.ini', '../rules/engines.ini', '../rules/general.ini', '../rules/pytorch.ini',
  '../rules/servers.ini',
)
resources = custom_target(
  'resources',
  input: [rule_files, 'messages.zh.txt', viewer],
  output: 'resources.c',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)

decoder_sources = files(
  'attribute/holders.c', 'attribute/origin.c', 'attribute/rule_file.c', 'attribute/rules.c',
  'attribute/segments.c', 'attribute/walk.c',
  'commands/analysis.c', 'commands/check.c', 'commands/doctor.c', 'commands/dump.c',
  'commands/export.c', 'commands/launch.c', 'commands/options.c', 'commands/output.c',
  'commands/pack.c', 'commands/probe.c', 'commands/python_tools.c', 'commands/report.c',
  'commands/run.c', 'commands/top.c', 'commands/view.c',
  'compare/comparison.c', 'compare/environment.c', 'compare/steps.c',
  'diagnose/advice.c', 'diagnose/device_account.c', 'diagnose/diagnosis.c', 'diagnose/endings.c',
  'diagnose/errors.c', 'diagnose/kernels.c', 'diagnose/leaks.c', 'diagnose/memory.c',
  'diagnose/startup.c', 'diagnose/verdict.c',
  'export/csv.c', 'export/folded.c', 'export/perfetto.c', 'export/pickle.c', 'export/pprof.c',
  'export/redact.c', 'export/shares.c', 'export/torch.c',
  'read/bundle.c', 'read/calls.c', 'read/events.c', 'read/image.c', 'read/run.c', 'read/trace.c',
  'render/catalogue.c', 'render/diff.c', 'render/json.c', 'render/page.c', 'render/report.c',
  'render/series.c', 'render/timeline.c', 'render/view_options.c', 'render/viewer.c',
  'replay/all.c', 'replay/failures.c', 'replay/process.c', 'replay/story.c', 'replay/track.c',
  'symbols/binary.c', 'symbols/names.c', 'symbols/stack.c',
  'util/arena.c', 'util/files.c', 'util/index.c', 'util/language.c', 'util/list.c',
  'util/progress.c', 'util/text.c',
)
decoder_dependencies = [
  zstd, dl, dependency('threads'), dependency('libdw'), dependency('libelf'), dependency('jansson'), dependency('inih'),
  cc.find_library('stdc++'),  # for its demangler
]
decoder_arguments = [
  '-DGT_LIBRARY_FROM_COMMAND="@0@"'.format('..' / library_folder),
  '-DGT_DEMO_FROM_COMMAND="@0@"'.format('..' / demo_folder),
]
if get_option('b_sanitize') != 'none'
  decoder_arguments += '-DGT_SANITIZED'
endif

decoder_library = static_library(
  'decoder', decoder_sources, resources,
  include_directories: root, c_args: decoder_arguments, dependencies: decoder_dependencies,
  link_with: format_library,
)
gputrace = executable(
  'gputrace', 'main.c',
  include_directories: root, link_with: decoder_library, dependencies: decoder_dependencies,
  link_args: strip_arguments, install: true,
)
