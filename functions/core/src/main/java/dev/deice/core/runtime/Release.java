package dev.deice.core.runtime;

import java.util.Objects;

/** The release of deice that is running. */
public final class Release {
  public static final String VERSION =
      Objects.requireNonNullElse(
          Release.class.getPackage().getImplementationVersion(), "unpackaged");

  private Release() {}
}
