reverify_folder(orchestrator USES rollover)
