from churnlab.cli.main import run

run()
