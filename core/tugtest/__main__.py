from tugtest.cli.main import main

raise SystemExit(main())
