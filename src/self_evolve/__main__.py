import sys

# A host waits for this one, and loading the command line would take most of the time that it allows.
if len(sys.argv) == 3 and sys.argv[1] == "session-start":
    from self_evolve.hook.session_start import session_start

    print(session_start(sys.argv[2]), end="")
else:
    from self_evolve.cli.main import main

    main()
