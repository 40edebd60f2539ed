# The answers that robots in one process have ready.

Action[] actions
