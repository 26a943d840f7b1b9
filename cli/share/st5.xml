<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-st5">
    <comment>st5 archive</comment>
    <generic-icon name="package-x-generic"/>
    <magic priority="60">
      <match type="big32" offset="0" value="0x89535435"/>
    </magic>
    <glob pattern="*.st5"/>
  </mime-type>
  <mime-type type="application/x-st5-compressed-tar">
    <comment>Tar archive (st5-compressed)</comment>
    <generic-icon name="package-x-generic"/>
    <sub-class-of type="application/x-st5"/>
    <glob pattern="*.tar.st5"/>
  </mime-type>
</mime-info>
