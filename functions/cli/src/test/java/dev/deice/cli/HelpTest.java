package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.policy.PolicyKey;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HelpTest {
  private static final Set<String> COMMANDS = new CommandLine(Main.class).getSubcommands().keySet();

  private static List<String> options(Invocation help) {
    return Pattern.compile("(?m)(?<=^ {6})--[\\w-]+")
        .matcher(help.out())
        .results()
        .map(MatchResult::group)
        .toList();
  }

  @Test
  void everyCommandIsUnderATask() {
    assertThat(Invocation.of("--help").out().lines())
        .contains("Get started:", "Maintain them:")
        .allMatch(line -> line.length() <= HelpLayout.WIDTH)
        .filteredOn(line -> line.matches("  \\w+  +[A-Z].*"))
        .map(line -> line.strip().replaceFirst(" .*", ""))
        .containsExactlyInAnyOrderElementsOf(COMMANDS);
  }

  @Test
  void eachCommandsHelpIsShortAndHasAnExampleOrTwo() {
    for (String command : COMMANDS) {
      Invocation help = Invocation.of(command, "--help");
      assertThat(help.status()).isZero();
      assertThat(options(help)).as(command).hasSizeLessThanOrEqualTo(10);
      assertThat(help.out().split("Examples:\n", -1)[1].lines())
          .hasSizeBetween(1, 2)
          .allMatch(example -> example.contains("deice " + command));
    }
  }

  @Test
  void runShowsTenOptionsAndPointsToTheRest() {
    Invocation brief = Invocation.of("run", "--help");
    List<String> all = options(Invocation.of("help", "run"));

    assertThat(options(brief)).hasSize(10).contains("--retain", "--steps").isSubsetOf(all);
    assertThat(brief.out())
        .contains(
            "'deice help run' also shows the other " + (all.size() - 10) + " options: ",
            "Compaction");
  }

  @Test
  void theFullHelpHasEveryPolicyFlagUnderItsHeading() {
    Invocation run = Invocation.of("help", "run");
    Invocation probe = Invocation.of("help", "probe");

    for (PolicyKey key : PolicyKey.values()) {
      if (key.topic() != PolicyKey.Topic.STACK) {
        assertThat(options(key.topic() == PolicyKey.Topic.HEALTH ? probe : run))
            .containsOnlyOnce(PolicyOptions.flag(key));
      }
    }
    assertThat(run.out())
        .containsSubsequence(
            "\nSteps and limits:",
            "--steps=",
            "\nRetention:",
            "--retain=",
            "\nCompaction:",
            "--sort-by=",
            "\nOld rows",
            "--ttl=",
            "--keep-daily=",
            "\nOutput:");
    assertThat(probe.out()).containsSubsequence("\nThresholds of findings:", "--files-warning=");
  }
}
