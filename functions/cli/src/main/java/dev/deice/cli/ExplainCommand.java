package dev.deice.cli;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Suggestions;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "explain",
    description = "Print the runbook's entry for an error, a finding or an alarm.",
    footer = {"  deice explain SMALL_FILES", "  deice explain"})
final class ExplainCommand implements Runnable {
  private static final int MOST_SUGGESTED = 8;

  @Spec
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  CommandSpec spec;

  @Parameters(
      paramLabel = "CODE",
      description = "A code, in any letter case. Without one, lists the codes.")
  List<String> words = List.of();

  @Override
  public void run() {
    PrintWriter out = spec.commandLine().getOut();
    List<Runbook.Entry> entries = Runbook.entries();
    String typed = String.join(" ", words);
    if (typed.isBlank()) {
      list(out, entries);
      return;
    }
    // A report's runbook field, and a code copied with its colon, are as good as the code.
    String code =
        StringUtils.strip(typed.substring(typed.lastIndexOf('#') + 1).replaceAll("\\W+", "_"), "_")
            .toUpperCase(Locale.ROOT);
    Runbook.Entry found =
        entries.stream()
            .filter(entry -> entry.code().equals(code))
            .findFirst()
            .orElseThrow(() -> unknown(typed, code, entries));
    out.println(found.code() + "\n\n" + found.text());
  }

  private static void list(PrintWriter out, List<Runbook.Entry> entries) {
    int width = entries.stream().mapToInt(entry -> entry.code().length()).max().orElseThrow();
    String section = "";
    for (Runbook.Entry entry : entries) {
      if (!entry.section().equals(section)) {
        out.println((section.isEmpty() ? "" : "\n") + entry.section() + ":");
        section = entry.section();
      }
      String meaning = entry.text().split("(?<=\\.) |\n", 2)[0].replaceAll(" \\(docs/.*?\\)", "");
      String line = "  " + StringUtils.rightPad(entry.code(), width + 2) + meaning;
      out.println(StringUtils.abbreviate(line, HelpLayout.WIDTH));
    }
  }

  private static DeiceException unknown(String typed, String code, List<Runbook.Entry> entries) {
    List<String> codes = entries.stream().map(Runbook.Entry::code).toList();
    List<String> holding = codes.stream().filter(each -> each.contains(code)).toList();
    String hint =
        holding.isEmpty() || holding.size() > MOST_SUGGESTED
            ? Suggestions.didYouMean(code, codes)
            : " Did you mean '" + String.join("' or '", holding) + "'?";
    return new DeiceException(
        ErrorCode.INVALID_INPUT,
        "Unknown code %s.%s 'deice explain' lists the codes."
            .formatted(Suggestions.quote(typed), hint));
  }
}
