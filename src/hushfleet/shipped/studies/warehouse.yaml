# Goals against bytes on the lifelong warehouse.
kind: runs
scenario: warehouse
seeds: 10
arms:
  none: {protocol: none}
  surprise: {}
  surprise, lossy: {channel.loss: 0.3, channel.delay: 2}
  full: {protocol: full}
