package dev.deice.cli.terminal;

import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import java.util.List;

/** Formats findings and errors with what to do about them. A command has a line to itself. */
public final class AdviceText {
  private AdviceText() {}

  static List<String> finding(Finding finding) {
    String cause =
        "%s %s: %s"
            .formatted(ReportText.word(finding.severity()), finding.code(), finding.message());
    String remedy = "  " + finding.remedy();
    String more = explain(finding.code());
    return finding.command() == null
        ? List.of(cause, remedy + " " + more)
        : List.of(cause, remedy, "    " + finding.command(), "  " + more);
  }

  static List<String> error(Problem error) {
    String cause = "error " + error.code() + ": " + error.message();
    String more = "  " + explain(error.code());
    return error.command() == null
        ? List.of(cause, more)
        : List.of(cause, "  To look into it:", "    " + error.command(), more);
  }

  static String explain(Enum<?> code) {
    return "See 'deice explain " + code + "'.";
  }

  /** A paragraph to follow a report's text. */
  public static String next(String purpose, String command) {
    return "\n  %s\n    %s\n".formatted(Printable.of(purpose), Printable.of(command));
  }
}
