package dev.deice.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A real shell, in which {@code deice} only prints the arguments that it was given. */
public record Shell(String program, Map<String, String> environment) {
  public static final Shell BASH = new Shell("bash", Map.of());

  /** Throws with the shell's message, if it refuses the line. */
  public List<String> arguments(String line) throws IOException {
    var builder = new ProcessBuilder(program).redirectErrorStream(true);
    builder.environment().putAll(environment);
    Process shell = builder.start();
    try (var input = shell.getOutputStream()) {
      input.write(("deice() { printf '%s\\0' \"$@\"; }\n" + line + "\n").getBytes(UTF_8));
    }
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
    if (shell.onExit().join().exitValue() != 0) {
      throw new IOException(output);
    }
    return List.of(output.split("\0"));
  }
}
