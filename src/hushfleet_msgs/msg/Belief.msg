# A planner's answer to its own robot: the knowledge that it was given, and the blueprint that follows.

Knowledge knowledge
Blueprint blueprint
