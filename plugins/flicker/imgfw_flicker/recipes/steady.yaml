# A clip without its flicker, with its sound. Things may move, and the shutter may roll.
steps:
  scene:
    use: flicker.read
    with: {path: $input}
  steady:
    use: flicker.remove
    from: {clip: scene.clip}
save:
  steady.mp4: steady.video
  steady/: steady.frames
