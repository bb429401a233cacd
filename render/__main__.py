from render.cli import run

run()
