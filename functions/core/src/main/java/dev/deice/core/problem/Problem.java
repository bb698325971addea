package dev.deice.core.problem;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An error as reports show it. The message gives the cause and then the remedy.
 *
 * @param command a shell command that looks into it, and changes no table
 */
public record Problem(
    ErrorCode code,
    String message,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String command) {
  // A problem must fit in Step Functions state, and in a Fail state's cause.
  private static final int LONGEST_MESSAGE = 8_000;

  public Problem {
    if (message.length() > LONGEST_MESSAGE) {
      message = message.substring(0, LONGEST_MESSAGE - 3) + "...";
    }
  }

  public Problem(ErrorCode code, String message) {
    this(code, message, null);
  }

  /** Returns the runbook entry's path, relative to the root of a checkout or archive. */
  @JsonProperty(value = "runbook", access = JsonProperty.Access.READ_ONLY)
  public String runbook() {
    return entry(code);
  }

  static String entry(Enum<?> code) {
    return "docs/runbook.md#" + code.name().toLowerCase(Locale.ROOT);
  }

  public static Problem of(Throwable thrown) {
    if (thrown instanceof DeiceException known) {
      return known.problem();
    }
    if (thrown instanceof OutOfMemoryError) {
      return tooLarge("The work ran out of memory.");
    }
    return new Problem(ErrorCode.UNEXPECTED_ERROR, thrown.toString());
  }

  public static Problem tooLarge(String cause) {
    return new Problem(
        ErrorCode.TABLE_TOO_LARGE,
        cause
            + " Give deice a larger heap: JAVA_OPTS=-Xmx8g for the command line, or more function"
            + " memory in the stack.");
  }
}
