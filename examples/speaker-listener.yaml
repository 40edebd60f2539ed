# mpe2's speaker-listener. Only the speaker sees which landmark is the goal, and only the listener can move.
world: mpe2.simple_speaker_listener_v4:parallel_env
learning:
  steps: 150000
  worlds: 16
  hidden: [64, 64]
  gamma: 0.9
  batch: 128
  rate: 0.002
  replay: 50000
  target_rate: 0.05
  reward_scale: 0.3
