// libstdc++'s own source includes this, which its configure script writes. No setting is needed.
