<?php

// Gantry has PHP load this before each program, so that PHPUnit writes a JUnit file beside it.

declare(strict_types=1);

(static function (): void {
    $arguments = $_SERVER['argv'] ?? [];
    $isRunner = in_array(basename($arguments[0] ?? '', '.phar'), ['phpunit', 'pest'], true);
    if ($isRunner && !preg_grep('/^--(log-junit|no-logging)/', $arguments)) {
        array_splice($arguments, 1, 0, ['--log-junit=' . __DIR__ . '/phpunit-' . getmypid() . '.xml']);
        $_SERVER['argv'] = $GLOBALS['argv'] = $arguments;
    }
})();
