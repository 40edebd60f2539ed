# Eight robots work through a stream of orders between named places, and park when there are none.
# Add `--set rate=4` to watch them on the station's page, and to give orders of your own.
world: warehouse
map: depot
agents: 8
steps: 600
protocol: surprise
slip: 0.01
places:
  inbound: [1, 8]
  returns: [1, 22]
  packing: [56, 8]
  outbound: [56, 22]
  shelf_a: [13, 5]
  shelf_b: [38, 5]
  shelf_c: [19, 12]
  shelf_d: [44, 12]
  shelf_e: [13, 19]
  shelf_f: [38, 19]
  shelf_g: [19, 26]
  shelf_h: [44, 26]
parking: [[18, 1], [24, 1], [33, 1], [39, 1], [18, 30], [24, 30], [33, 30], [39, 30]]
orders: {rate: 0.08, wait: 5}
