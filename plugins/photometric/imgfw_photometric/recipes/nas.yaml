# The two networks of Sarno et al. (WACV 2022): the lights from the images, and then the normals.
steps:
  scene:
    use: photometric.read
    with: {path: $input, skip_bad_list: true}
  surface:
    use: photometric.cell_network
    with: {ignore_lights: true, refine_lights: false}
    from: {images: scene.images, mask: scene.mask}
  shape:
    use: photometric.integrate
    from: {normals: surface.normals, albedo: surface.albedo}
  viewer:
    use: photometric.relight
    from: {normals: surface.normals, albedo: surface.albedo}
  score:
    use: normals.score
    from: {estimate: surface.normals, truth: scene.truth, mask: scene.mask}
  light_score:
    use: photometric.score_lights
    from: {estimate: surface.lights, truth: scene.images}
save:
  normals.png: surface.normals
  normals_directx.png: {from: surface.normals, with: {convention: directx}}
  albedo.tif: surface.albedo
  lights.lp: surface.lights
  height.pfm: shape.height
  mesh.glb: shape.mesh
