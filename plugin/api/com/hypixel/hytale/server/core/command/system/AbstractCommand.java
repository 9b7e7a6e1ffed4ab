package com.hypixel.hytale.server.core.command.system;

import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Its {@code requireNoPermission} exists from 0.6 on, and is called by reflection. */
public abstract class AbstractCommand {
    protected AbstractCommand(String name, String description) {}

    public native String getName();
    public native Set<String> getAliases();
    public native void setAllowsExtraArguments(boolean allows);
    public native CompletableFuture<Void> acceptCall(CommandSender sender, ParserContext parser, ParseResult result);
    protected native boolean canGeneratePermission();
    protected abstract CompletableFuture<Void> execute(CommandContext context);
}
