package dev.deice.cli;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_OPTION_LIST;

import dev.deice.core.policy.PolicyKey;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.text.WordUtils;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Lays out the help. {@code COMMAND --help} has the everyday options, and {@code help COMMAND} has
 * them all under headings. None is hidden from picocli, so shell completion offers each.
 */
final class HelpLayout {
  static final int WIDTH = 100;

  private static final String OWN = "Options";

  private record Task(String heading, List<String> commands) {}

  private static final List<Task> TASKS =
      List.of(
          new Task("Get started", List.of("demo", "doctor")),
          new Task("See how the tables are", List.of("probe", "report", "verify", "unowned")),
          new Task("Maintain them", List.of("plan", "run", "erase")),
          new Task("Go back, or mend", List.of("history", "rollback", "undo", "recover")),
          new Task("Look something up", List.of("explain", "help", "completion")));

  /** Each heading has the options from its {@code order} up to the next heading's. */
  private static final TreeMap<Integer, String> HEADINGS =
      new TreeMap<>(
          Map.ofEntries(
              entry(0, OWN),
              entry(10, "Catalog"),
              entry(20, "Tables and policy"),
              entry(30, "Steps and limits"),
              entry(31, "Retention"),
              entry(32, "Compaction"),
              entry(33, "Old rows and recovery points"),
              entry(35, "Thresholds of findings"),
              entry(60, "Athena and state"),
              entry(70, "Monitoring"),
              entry(90, "Output")));

  private static final int FIRST_SHARED = 10;
  private static final List<String> ALWAYS =
      List.of("--catalog", "--property", "--details", "--json");

  /** What a command shows beside its own options and those that every command shows. */
  private static final Map<String, List<String>> EVERYDAY =
      Map.of(
          "run", List.of("--policy", "--steps", "--retain", "--state-dir", "--quiet"),
          "plan", List.of("--policy", "--exclude", "--steps", "--retain", "--state-dir"),
          "probe", List.of("--policy"),
          "report", List.of("--policy", "--exclude"),
          "doctor", List.of("--policy", "--engine", "--state-dir"),
          "erase", List.of("--where", "--state-dir"),
          "history", List.of("--state-dir"),
          "rollback", List.of("--retain", "--state-dir"),
          "undo", List.of("--state-dir"),
          "recover", List.of("--accept-loss", "--retain", "--state-dir"));

  private HelpLayout() {}

  static void apply(CommandLine deice, boolean everyOption) {
    deice.getHelpSectionMap().put(SECTION_KEY_COMMAND_LIST, HelpLayout::commands);
    deice.getHelpSectionMap().remove(SECTION_KEY_COMMAND_LIST_HEADING);
    deice.getHelpSectionMap().remove(SECTION_KEY_OPTION_LIST);
    requireNonNull(deice.getSubcommands().get("help"))
        .getCommandSpec()
        .usageMessage()
        .header(new String[0])
        .description("Show all of a command's options.")
        .footer("  deice help run");
    for (CommandLine command : deice.getSubcommands().values()) {
      command.getHelpSectionMap().put(SECTION_KEY_OPTION_LIST, help -> options(help, everyOption));
    }
  }

  /** Puts a policy flag under its heading. */
  static int order(PolicyKey.Topic topic) {
    return switch (topic) {
      case RUN -> 30;
      case RETENTION -> 31;
      case COMPACTION -> 32;
      case TTL, TAGS -> 33;
      case HEALTH, STACK -> 35;
    };
  }

  private static String commands(Help help) {
    var text = new StringBuilder();
    for (Task task : TASKS) {
      text.append("%n%s:%n".formatted(task.heading()));
      for (String name : task.commands()) {
        Help command = requireNonNull(help.subcommands().get(name));
        String[] description = command.commandSpec().usageMessage().description();
        text.append("  %-12s%s%n".formatted(name, description[0]));
      }
    }
    return text.toString();
  }

  private static String options(Help help, boolean everyOption) {
    CommandSpec command = help.commandSpec();
    List<OptionSpec> all =
        command.options().stream()
            .filter(option -> !option.hidden() && !option.usageHelp() && !option.versionHelp())
            .sorted(Comparator.comparing(OptionSpec::order))
            .toList();
    if (everyOption) {
      return byHeading(all).entrySet().stream()
          .map(group -> section(help, group.getKey(), group.getValue()))
          .collect(joining());
    }
    List<OptionSpec> shown = all.stream().filter(option -> isEveryday(command, option)).toList();
    List<OptionSpec> rest = all.stream().filter(option -> !shown.contains(option)).toList();
    return (shown.isEmpty() ? "" : section(help, OWN, shown))
        + (rest.isEmpty() ? "" : pointer(command, rest));
  }

  private static String pointer(CommandSpec command, List<OptionSpec> rest) {
    String topics =
        byHeading(rest).keySet().stream()
            .filter(heading -> !heading.equals(OWN))
            .collect(joining(", "));
    String sentence =
        "'deice help %s' also shows the other %d options: %s."
            .formatted(command.name(), rest.size(), topics);
    return "%n%s%n".formatted(WordUtils.wrap(sentence, WIDTH));
  }

  private static boolean isEveryday(CommandSpec command, OptionSpec option) {
    String name = option.longestName();
    return (option.order() < FIRST_SHARED && !NextCommand.OVERRIDES.contains(name))
        || command.findOption("--catalog") == null
        || ALWAYS.contains(name)
        || EVERYDAY.getOrDefault(command.name(), List.of()).contains(name);
  }

  /** {@code options} are sorted by their order. */
  private static Map<String, List<OptionSpec>> byHeading(List<OptionSpec> options) {
    return options.stream()
        .collect(
            groupingBy(
                option -> HEADINGS.floorEntry(Math.max(0, option.order())).getValue(),
                LinkedHashMap::new,
                toList()));
  }

  private static String section(Help help, String heading, List<OptionSpec> options) {
    return "%n%s:%n".formatted(heading) + help.optionListExcludingGroups(options);
  }
}
