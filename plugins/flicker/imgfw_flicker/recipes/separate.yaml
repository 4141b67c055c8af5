# One image a lamp, lamp colours, flicker figures, reflectance and shading from a high-speed clip.
steps:
  scene:
    use: flicker.read
    with: {path: $input}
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
