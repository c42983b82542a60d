description: Headless Chromium and a font, for the tests of report.html
sources:
  - type: apt
    packages: [chromium-headless-shell, fonts-dejavu-core]
    # Drivers, services and desktop programs, none of which a headless page needs.
    without: [libgl1-mesa-dri, mesa-*, libllvm*, systemd*, dbus*, xdg-utils, x11-utils, perl*]
trim:
  keep:
    - usr/lib/chromium
    - usr/lib/*-linux-gnu/lib{softokn3,freebl3,freeblpriv3,nssckbi}.so
    - usr/share/fonts/truetype/dejavu
paths:
  browser: usr/lib/chromium/chromium-headless-shell
  fonts: usr/share/fonts
checks:
  - run: ["${browser}", --version]
