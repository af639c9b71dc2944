unit_sources += files('test_failure_log.c', 'test_format.c', 'test_growth.c', 'test_ledger.c', 'test_numbered_names.c')
