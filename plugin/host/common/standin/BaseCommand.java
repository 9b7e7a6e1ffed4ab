package standin;

import com.hypixel.hytale.server.core.Message;
import com.hypixel.hytale.server.core.command.system.CommandContext;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import com.hypixel.hytale.server.core.command.system.ParseResult;
import com.hypixel.hytale.server.core.command.system.ParserContext;
import com.hypixel.hytale.server.core.permissions.PermissionsModule;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What a command has in every build. */
public abstract class BaseCommand {
    private final String name;
    private final Set<String> aliases = new HashSet<>();
    private boolean allowsExtraArguments;

    protected BaseCommand(String name) {
        this.name = name.toLowerCase(Locale.ROOT);
    }

    public String getName() {
        return name;
    }

    public Set<String> getAliases() {
        return aliases;
    }

    public void setAllowsExtraArguments(boolean allows) {
        allowsExtraArguments = allows;
    }

    public CompletableFuture<Void> acceptCall(CommandSender sender, ParserContext parser, ParseResult result) {
        String line = parser.getInputString();
        if (needsPermission() && !PermissionsModule.get().hasPermission(sender.getUuid(), "command." + name, false)) {
            sender.sendMessage(Message.raw("The game refuses: no permission"));
        } else if (line.contains(" --") || (line.contains(" ") && !allowsExtraArguments)) {
            sender.sendMessage(Message.raw("The game refuses: unknown argument"));
        } else {
            return execute(new CommandContext(sender, line));
        }
        return null;
    }

    protected abstract boolean needsPermission();

    protected abstract CompletableFuture<Void> execute(CommandContext context);
}
