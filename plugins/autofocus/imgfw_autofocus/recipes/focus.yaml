# Where to move the lens, from one dual-pixel pair.
steps:
  scene:
    use: autofocus.read
    with: {path: $input}
  focus:
    use: autofocus.decide
    from: {pair: scene.pair, profile: scene.profile}
save:
  focus.json: focus.focus
