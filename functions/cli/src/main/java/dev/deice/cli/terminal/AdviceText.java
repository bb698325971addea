package dev.deice.cli.terminal;

import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Formats findings and errors with what to do about them. A command has a line to itself. */
public final class AdviceText {
  private AdviceText() {}

  static List<String> finding(Finding finding) {
    return lines(
        "%s %s: %s"
            .formatted(ReportText.word(finding.severity()), finding.code(), finding.message()),
        finding.remedy() + " " + explain(finding.code()),
        finding.command());
  }

  static List<String> error(Problem error) {
    return lines(
        "error " + error.code() + ": " + error.message(), explain(error.code()), error.command());
  }

  static String explain(Enum<?> code) {
    return "See 'deice explain " + code + "'.";
  }

  /** A paragraph to follow a report's text. */
  public static String next(String purpose, String command) {
    return "\n  %s\n    %s\n".formatted(Printable.of(purpose), Printable.of(command));
  }

  private static List<String> lines(String cause, String advice, @Nullable String command) {
    List<String> lines = new ArrayList<>(List.of(cause, "  " + advice));
    if (command != null) {
      lines.add("    " + command);
    }
    return lines;
  }
}
