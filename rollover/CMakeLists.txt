reverify_folder(rollover USES ledger drivers)
