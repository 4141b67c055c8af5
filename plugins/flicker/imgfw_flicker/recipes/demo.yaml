# flicker.separate on simulated glossy balls under three lamps.
steps:
  scene:
    use: flicker.simulate
    with: {height: 320, width: 400, lamps: 3, frames: 50}
  lamps:
    use: flicker.lights
    from: {clip: scene.clip}
  flicker:
    use: flicker.measure
    from: {profiles: lamps.profiles}
  parts:
    use: flicker.dichromatic
    from: {lights: lamps.lights, measured: lamps.measured, unsmoothed: lamps.unsmoothed}
  relit:
    use: flicker.relight
    from: {lights: lamps.lights, colours: parts.colours}
  score:
    use: flicker.score
    from:
      lights: lamps.lights
      truth: scene.truth
      profiles: lamps.profiles
      colours: parts.colours
      balanced: parts.balanced
      reflectance: parts.reflectance
      diffuse: parts.diffuse
      specular: parts.specular
save:
  light_{n}.tif: lamps.lights
  profiles.csv: lamps.profiles
  measured.png: lamps.measured
  flicker.csv: flicker.table
  colours.csv: parts.colours
  balanced.tif: parts.balanced
  balanced.jpg: parts.balanced
  reflectance.tif: parts.reflectance
  diffuse_{n}.tif: parts.diffuse
  specular_{n}.tif: parts.specular
  relit.tif: relit.image
