"""`--profile`: runs each image once more, with a QEMU plugin that counts every instruction."""
