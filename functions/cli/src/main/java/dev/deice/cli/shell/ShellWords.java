package dev.deice.cli.shell;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes text so that a POSIX shell passes it on unchanged. */
public final class ShellWords {
  // zsh expands a word that begins with '='.
  private static final Pattern PLAIN = Pattern.compile("(?!=)[\\w./:=,@%+-]+");
  private static final String DEICE = "deice";

  private ShellWords() {}

  public static String quote(String text) {
    return PLAIN.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  /** The word that starts this deice from any folder. */
  public static String program() {
    String launcher = System.getProperty("deice.launcher");
    if (launcher == null) {
      return DEICE;
    }
    Optional<Path> onPath =
        Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
            .map(folder -> Path.of(folder, DEICE))
            .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
            .findFirst()
            .filter(Path::isAbsolute);
    try {
      if (onPath.isPresent() && Files.isSameFile(onPath.get(), Path.of(launcher))) {
        return DEICE;
      }
    } catch (IOException unreadable) {
      // The full path is right in any case.
    }
    return quote(Path.of(launcher).toAbsolutePath().toString().replace("/./", "/"));
  }
}
