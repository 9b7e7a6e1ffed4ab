package com.hypixel.hytale.component;

public record Store<E>(E getExternalData) {}
