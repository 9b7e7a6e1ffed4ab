package com.hypixel.hytale.server.core.command.system;

import standin.BaseCommand;

public abstract class AbstractCommand extends BaseCommand {
    protected AbstractCommand(String name, String description) {
        super(name);
    }

    protected boolean canGeneratePermission() {
        return true;
    }

    @Override
    protected boolean needsPermission() {
        return canGeneratePermission();
    }
}
